// A link to a cluster opens its page.
function openLinked(hash) {
  const section = document.getElementById(hash.slice(1));
  if (section) section.open = true;
}
for (const link of document.querySelectorAll("#clusters a")) {
  link.addEventListener("click", () => openLinked(link.hash));
}
openLinked(location.hash);

// Each frame is as tall as its page, so that the whole scrolls and prints as one.
addEventListener("load", () => {
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument.documentElement;
    const fit = () => {
      if (page.offsetHeight > 0) frame.style.height = page.offsetHeight + 1 + "px";
    };
    new frame.contentWindow.ResizeObserver(fit).observe(page);
  }
});
