# An example for .github/workflows/: an hour of fuzzing each night, which fails when a bug is new or has come back.
name: nightly campaign
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: tensift-out
          key: night-${{ github.run_id }}
          restore-keys: night-
      - run: scripts/tensift fuzz --time 1h --fail-on-new --junit fuzz.xml
      # Also after a failure, or the same bug would be new every night.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: tensift-out
          key: night-${{ github.run_id }}
      - if: always()
        run: scripts/tensift report --html pages
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: morning
          path: |
            pages
            fuzz.xml
