name: tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/tensift/ccache
            ~/.cache/tensift/env-*/
          key: tensift-${{ hashFiles('environment.yml') }}-${{ github.sha }}
          restore-keys: tensift-${{ hashFiles('environment.yml') }}-
      - run: .ci/run
      - run: python3 -m pip wheel --no-deps --wheel-dir dist .
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
