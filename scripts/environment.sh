# Sourced by the other scripts: makes .venv, and installs what the machine lacks.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

# system_install WHAT APT DNF PACMAN BREW: the package's name under each manager.
system_install() {
  echo "$1 is not installed. Installing it with the system's package manager." >&2
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  if command -v apt-get >/dev/null; then
    $sudo apt-get update -qq >&2 && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $2 >&2
  elif command -v dnf >/dev/null; then $sudo dnf install -y $3 >&2
  elif command -v pacman >/dev/null; then $sudo pacman -S --noconfirm $4 >&2
  elif command -v brew >/dev/null; then brew install $5 >&2
  else
    echo "No known package manager. Install $1, then run this again." >&2
    exit 1
  fi
}

# which_python PYTHON: prints its installation and version, and fails for one that is missing or too old.
which_python() {
  "$1" -c 'import sys; print(sys.base_prefix, sys.version_info[:2]); sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# use_venv [EXTRAS]: installs again only when pyproject.toml or the extras have changed. The venv is made again
# if its Python is gone or too old, or is not the one that PYTHON names.
use_venv() {
  local venv=${VENV:-.venv} wanted=".${1:+[$1]}" python=${PYTHON:-python3} has
  if ! has=$(which_python "$venv/bin/python") || { [ "${PYTHON:-}" ] && [ "$has" != "$(which_python "$python")" ]; }; then
    if ! which_python "$python" >/dev/null; then
      echo "$python is not Python 3.11 or later. Set PYTHON to one that is." >&2
      exit 1
    fi
    # --clear empties the folder, so it is only for one that is a venv.
    "$python" -m venv $([ ! -e "$venv/pyvenv.cfg" ] || echo --clear) "$venv"
  fi
  local stamp="$venv/installed-$({ echo "$wanted"; cat pyproject.toml; } | cksum | cut -d' ' -f1)"
  if [ ! -e "$stamp" ]; then
    echo "Installing $wanted into $venv." >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e "$wanted"
    touch "$stamp"
  fi
  PATH="$(cd "$venv" && pwd)/bin:$PATH"
}

need_browser() {
  python -c 'import os, chrome_agent.browser.installations as f; f.find_browser(os.environ)' 2>/dev/null ||
    system_install Chromium "chromium fonts-liberation" chromium chromium "--cask google-chrome"
}

# npm_packages FOLDER
npm_packages() {
  command -v npm >/dev/null || system_install Node.js "nodejs npm" "nodejs npm" "nodejs npm" node
  if [ ! "$1/node_modules/.installed" -nt "$1/package.json" ]; then
    (cd "$1" && npm install --no-package-lock --no-audit --no-fund --loglevel=error >&2)
    touch "$1/node_modules/.installed"
  fi
}
