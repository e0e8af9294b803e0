#!/usr/bin/env bash
# Makes programs available in bin/tools, or in TOOLS, and keeps them there for the next run.
#
#   test/install-tools.sh etcd kube-apiserver kubectl
#
# Each is linked from KUBEBUILDER_ASSETS if it is there, else installed from conda-forge if micromamba, mamba or
# conda is on PATH, else downloaded from its official release and checked against the published checksum.
# conda-forge's Prometheus holds no promtool, so that one is unpacked from the system's package where there is apt.
# OpenSSL and Redis publish no programs, so without conda-forge the system's are taken.
# argocd is built from test/argocd/program.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
kubernetes=${KUBERNETES_VERSION:-1.34.3}
tools=${TOOLS:-$root/bin/tools}
store=${TOOLS_STORE:-$root/bin/store}
kubernetes_releases=${KUBERNETES_RELEASES:-https://dl.k8s.io/release}
github=${GITHUB_RELEASES:-https://github.com}

os=$(uname -s | tr '[:upper:]' '[:lower:]')
arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

fail() { echo "install-tools: $*" >&2; exit 1; }

# package_of PROGRAM prints the conda-forge package that holds it, with its version.
package_of() {
  case $1 in
    etcd) echo etcd=3.4.16 ;;
    kube-apiserver | kube-controller-manager | kube-scheduler) echo "kubernetes-server=$kubernetes" ;;
    kubelet | kube-proxy) echo "kubernetes-node=$kubernetes" ;;
    kubectl) echo "kubernetes-client=$kubernetes" ;;
    helm) echo "kubernetes-helm=${HELM_VERSION:-4.2.0}" ;;
    kustomize) echo kustomize=5.8.1 ;;
    golangci-lint) echo golangci-lint=2.12.2 ;;
    prometheus) echo prometheus=2.34.0 ;;
    promtool) echo prometheus=2.42.0 ;;
    goreleaser) echo goreleaser=2.11.2 ;;
    cosign) echo cosign=3.0.4 ;;
    syft) echo syft=1.44.0 ;;
    openssl) echo openssl=3.6.5 ;;
    actionlint) echo actionlint=1.7.12 ;;
    pre-commit) echo pre-commit=4.7.0 ;;
    redis-server) echo redis-server=8.8.0 ;;
    *) fail "unknown program $1" ;;
  esac
}

# download URL CHECKSUMS_URL FILE takes a file of one checksum, or a list of checksums and names.
download() {
  local want got
  curl -fL --retry 3 --progress-bar -o "$3" "$1" || fail "cannot download $1; install micromamba, or set KUBEBUILDER_ASSETS"
  want=$(curl -fsSL --retry 3 "$2" | awk -v name="${1##*/}" 'NF == 1 || $2 == name || $2 == "*" name { print $1 }') ||
    fail "cannot download $2"
  got=$( (sha256sum "$3" 2>/dev/null || shasum -a 256 "$3") | cut -d' ' -f1)
  [ "$want" = "$got" ] || fail "$1 has the checksum $got, but $2 says ${want:-nothing of it}"
}

# from_release PROGRAM VERSION TARGET
from_release() {
  local program=$1 v=$2 url sums work
  case $program in
    etcd) url=$github/etcd-io/etcd/releases/download/v$v/etcd-v$v-$os-$arch.tar.gz sums=${url%/*}/SHA256SUMS ;;
    kube*) url=$kubernetes_releases/v$v/bin/$os/$arch/$program sums=$url.sha256 ;;
    helm) url=https://get.helm.sh/helm-v$v-$os-$arch.tar.gz sums=$url.sha256sum ;;
    kustomize)
      url=$github/kubernetes-sigs/kustomize/releases/download/kustomize/v$v/kustomize_v${v}_${os}_$arch.tar.gz
      sums=${url%/*}/checksums.txt ;;
    golangci-lint)
      url=$github/golangci/golangci-lint/releases/download/v$v/golangci-lint-$v-$os-$arch.tar.gz
      sums=${url%/*}/golangci-lint-$v-checksums.txt ;;
    prometheus | promtool)
      url=$github/prometheus/prometheus/releases/download/v$v/prometheus-$v.$os-$arch.tar.gz
      sums=${url%/*}/sha256sums.txt ;;
    goreleaser)
      url=$github/goreleaser/goreleaser/releases/download/v$v/goreleaser_$(uname -s)_${arch/amd64/x86_64}.tar.gz
      sums=${url%/*}/checksums.txt ;;
    cosign) url=$github/sigstore/cosign/releases/download/v$v/cosign-$os-$arch sums=${url%/*}/cosign_checksums.txt ;;
    syft) url=$github/anchore/syft/releases/download/v$v/syft_${v}_${os}_$arch.tar.gz sums=${url%/*}/syft_${v}_checksums.txt ;;
    actionlint)
      url=$github/rhysd/actionlint/releases/download/v$v/actionlint_${v}_${os}_$arch.tar.gz
      sums=${url%/*}/actionlint_${v}_checksums.txt ;;
    pre-commit) url=$github/pre-commit/pre-commit/releases/download/v$v/pre-commit-$v.pyz sums=$url.sha256sum ;;
  esac
  case $os/$program in
    linux/* | */kubectl) ;;
    */etcd | */kube*) fail "$program has no official $os build that works here; install micromamba, or set KUBEBUILDER_ASSETS" ;;
  esac
  work=$scratch/$program
  mkdir -p "$work" "${3%/*}"
  download "$url" "$sums" "$work/download"
  if [[ $url == *.tar.gz ]]; then tar -xzf "$work/download" -C "$work"; else mv "$work/download" "$work/$program"; fi
  install -m 755 "$(find "$work" -type f -name "$program")" "$3"
}

# promtool_from_apt TARGET needs no root, and installs and starts nothing.
promtool_from_apt() (
  mkdir -p "$scratch"/apt/{lists/partial,cache} "${1%/*}"
  cd "$scratch/apt"
  apt=(-qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o APT::Sandbox::User="$(id -un)")
  apt-get "${apt[@]}" update >log 2>&1 || true # One broken source need not be the one with Prometheus.
  # Newer releases have a package of its own for promtool.
  apt-get "${apt[@]}" download promtool >>log 2>&1 || apt-get "${apt[@]}" download prometheus >>log 2>&1 || return
  dpkg-deb --extract ./*.deb . && install -m 755 usr/bin/promtool "$1"
)

# build_argocd leaves it to go to know whether the program is current. Unoptimized, it builds sooner.
build_argocd() {
  [ -e "$tools/argocd" ] || echo "Building Argo CD (about 1,500 packages the first time)" >&2
  CGO_ENABLED=0 go -C "$root/test/argocd/program" build -gcflags='all=-N -l -dwarf=false' -gcflags=std= \
    -ldflags '-s -w' -o "$(cd "$tools" && pwd)/argocd" .
}

conda=$(command -v micromamba || command -v mamba || command -v conda || true)
mkdir -p "$tools" "$store"
# Some packages hold Go files, which must not count as this module's.
touch "$store/go.mod"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for program; do
  if [ "$program" = argocd ]; then
    build_argocd
    continue
  fi
  package=$(package_of "$program")
  prefix=$store/${package/=/-}
  found=$prefix/bin/$program
  if [ -n "${KUBEBUILDER_ASSETS:-}" ] && [ -x "$KUBEBUILDER_ASSETS/$program" ]; then
    found=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$program
  elif [ ! -e "$found.installed" ]; then # The mark is made last, so an interrupted install is done again.
    if [ "$program" = promtool ] && command -v apt-get >/dev/null && promtool_from_apt "$found"; then
      touch "$found.installed"
    elif [ "$program" != promtool ] && [ -n "$conda" ]; then
      echo "Installing $package from conda-forge" >&2
      rm -rf "$prefix"
      "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >"$scratch/log" 2>&1 ||
        fail "$conda could not install $package: $(tail -n 20 "$scratch/log")"
      [ -x "$found" ] || fail "$package holds no $program"
      for installed in "$prefix"/bin/*; do touch "$installed.installed"; done
    elif [ "$program" = openssl ]; then
      [[ $(openssl version 2>/dev/null) == "OpenSSL 3."* ]] || fail "install OpenSSL 3, or micromamba"
      openssl ciphers DHE-RSA-AES128-SHA >/dev/null || fail "the system's OpenSSL has no DHE suites; install micromamba"
      found=$(command -v openssl)
    elif [ "$program" = redis-server ]; then
      found=$(command -v redis-server) || fail "install redis-server, or micromamba"
    else
      echo "Downloading $program ${package#*=}" >&2
      from_release "$program" "${package#*=}" "$found"
      touch "$found.installed"
    fi
  fi
  [ "$found" -ef "$tools/$program" ] || ln -sf "$found" "$tools/$program"
done
