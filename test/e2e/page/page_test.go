//go:build e2e

// Package page_test uses the HTML report in headless Chromium.
package page_test

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
)

const hostile = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "web", "name": "<script>document.title='ran'</script>"},
	"spec": {"containers": [{"name": "<img src=x>"}]}}`

// driver works the report from outside, since the report's own policy lets no other script run in it.
const driver = `<!DOCTYPE html><pre id="log"></pre><iframe src="/report"></iframe><script>
onload = () => {
  const page = frames[0].document, find = (selector) => page.querySelector(selector);
  const record = (step) => {
    const names = [...page.querySelectorAll("#namespaces tbody th")].filter((cell) => cell.checkVisibility()).map((cell) => cell.textContent);
    log.textContent += step + ": " + names.join(" ") + " (" + find("#shown").value + ")\n";
  };
  const sort = (column) => {
    [...page.querySelectorAll("th button")].find((button) => button.textContent === column).click();
    record("sort by " + column);
  };
  const set = (selector, property, value) => {
    find(selector)[property] = value;
    find(selector).dispatchEvent(new Event("input"));
    record(selector + "=" + value);
  };
  record("at first");
  sort("Namespace");
  sort("Passes");
  sort("Passes");
  set("#search", "value", "HOST agent");
  set("#search", "value", "");
  set("#blocked", "checked", true);
  set("#needed", "value", "baseline");
  const bars = [...page.querySelectorAll("rect")].map((bar) => bar.textContent + " " + frames[0].getComputedStyle(bar).fill);
  log.textContent += bars.slice(-3).join("\n") + "\n" + page.images.length + " images, " + page.scripts.length + " script";
};
</script>`

func TestTheReportSortsAndFilters(t *testing.T) {
	g := NewWithT(t)
	program, err := controlplane.Binary()
	g.Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(t.Context(), program, "report", "-o", "html", "--level", "restricted", "--version", "v1.33",
		"-f", controlplane.Path("internal", "cli", "testdata", "workloads.yaml"), "-f", "-")
	command.Stdin = strings.NewReader(hostile)
	report, err := command.Output()
	g.Expect(err).NotTo(HaveOccurred())

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{"/": driver, "/report": string(report)}[r.URL.Path])
	}))
	defer server.Close()

	log := regexp.MustCompile(`(?s)<pre id="log">(.*?)</pre>`).FindStringSubmatch(browse(t, server.URL))
	g.Expect(log).To(HaveLen(2))
	g.Expect(strings.Split(html.UnescapeString(log[1]), "\n")).To(Equal([]string{
		"at first: batch monitoring shop web (4 of 4 shown)",
		"sort by Namespace: web shop monitoring batch (4 of 4 shown)",
		"sort by Passes: batch shop web monitoring (4 of 4 shown)",
		"sort by Passes: monitoring shop web batch (4 of 4 shown)",
		"#search=HOST agent: monitoring (1 of 4 shown)",
		"#search=: monitoring shop web batch (4 of 4 shown)",
		"#blocked=true: monitoring shop web (3 of 4 shown)",
		"#needed=baseline: shop web (2 of 4 shown)",
		"1 restricted rgb(11, 123, 184)",
		"2 baseline rgb(234, 177, 44)",
		"1 privileged rgb(204, 74, 20)",
		"0 images, 1 script",
	}))
}

// browse returns a page's document once it has loaded.
func browse(t *testing.T, url string) string {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It refuses to start as root otherwise.
	}
	document, err := exec.CommandContext(t.Context(), "chromium", args...).Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "this test needs chromium on PATH")
	return string(document)
}
