#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
umask 022
source=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source")

# The service's images are Ubuntu and, on request, Fedora, Rocky and CentOS.
manager=$(type -P apt-get dnf yum | { read -r path; echo "${path##*/}"; } || true)

install() {
  case $manager in
    apt-get)
      apt-get update &&
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@" ;;
    dnf | yum) "$manager" install -y "$@" ;;
    *) false ;;
  esac || {
    echo "nbexact cannot install $* on this base image. Choose Ubuntu 22.04 or later." >&2
    exit 1
  }
}

missing=()
while read -r tool for_apt for_dnf; do
  if ! command -v "$tool" >/dev/null; then
    if [[ $manager == apt-get ]]; then missing+=("$for_apt"); else missing+=("$for_dnf"); fi
  fi
done <"$source/tools.txt"
if ((${#missing[@]})); then install "${missing[@]}"; fi

# nbexact needs Python 3.15, and another user must be able to run it: not so under /root.
suitable='
import os, sys
if os.geteuid() == 0:
    os.setuid(65534)
sys.exit(sys.version_info < (3, 15) or not os.access(os.path.realpath(sys.executable), os.X_OK))'
for python in $(type -aP python3 python3.15) ""; do
  if "$python" -c "$suitable" 2>/dev/null; then break; fi
done

# This environment holds the libraries only, so students' programs can use it too.
if [[ $python ]]; then
  "$python" -c "import ensurepip" 2>/dev/null || install "$(basename "$python")-venv"
  "$python" -m venv "$root/python"
else
  python3 -m pip --version >/dev/null 2>&1 || install python3-pip
  python3 -m pip install --only-binary :all: --target "$source/uv" uv &&
    UV_PYTHON_INSTALL_DIR=$root/interpreters \
      "$source/uv/bin/uv" venv --seed --python 3.15 "$root/python" || {
    echo "nbexact cannot get Python 3.15 on this base image. Choose Ubuntu 22.04 or later." >&2
    exit 1
  }
fi
"$root/python/bin/python" -m pip install --no-cache-dir --requirement "$source/requirements.txt"

# Build the rubric's Python environments now. A broken image then fails here, and not later.
XDG_CACHE_HOME=$root/cache PYTHONPATH=$source/package \
  "$root/python/bin/python" -P -m nbexact.grading.autograder "$root" --prepare
chmod 700 "$source"
