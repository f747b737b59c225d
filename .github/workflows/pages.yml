name: Test and deploy

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          # The last is the default.
          python-version: |
            3.14
            3.11
          cache: pip
          cache-dependency-path: requirements-*.txt
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          cache: npm
          cache-dependency-path: web/package-lock.json
      - name: Install the programs that tests drive, beside the runner's Chrome and Firefox
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends \
            apache2-bin bsdextrautils curl libapache2-mod-php nginx-light php-cli webkit2gtk-driver xvfb xxd
      - name: Check out the WHATWG and html5lib test data at their pinned commits
        run: |
          git clone https://github.com/whatwg/encoding ../shared/whatwg
          git -C ../shared/whatwg checkout a985b62
          git clone https://github.com/html5lib/html5lib-tests ../shared/html5lib
          git -C ../shared/html5lib checkout 224991e
      - name: Test, and build dist/
        run: python3 build.py test
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Check out test data byte for byte
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the package and the test runner
        run: python -m pip install --constraint requirements-dev.txt . hypothesis pytest warcio
      - name: Test the library and the CLI
        run: >-
          python -m pytest -m "not server and not slow"
          tests/api/test_detect.py tests/cli/test_check_config.py tests/cli/test_fix.py tests/cli/test_fix_config.py
          tests/cli/test_fix_options.py tests/cli/test_undo.py tests/migrating/test_migrate.py
          tests/migrating/test_outputs.py tests/migrating/test_transaction.py

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
