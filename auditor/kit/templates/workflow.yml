# 푸시할 때마다 과제를 자가 점검한다. 결과는 실행 요약과 코드의 줄에 표시된다.
name: auditor

on: [push, workflow_dispatch]

permissions:
  contents: read

concurrency:
  group: auditor-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    # GitHub Classroom이 저장소를 만들면서 하는 푸시는 건너뛴다.
    if: github.actor != 'github-classroom[bot]'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        id: python
        with:
          python-version: "3.12"
      - uses: actions/cache/restore@v4
        id: restored
        with:
          path: |
            ~/auditor-venv
            ~/.cache/auditor
          key: auditor-${{ steps.python.outputs.python-version }}-${{ hashFiles('WHEEL') }}
      - name: Install
        if: steps.restored.outputs.cache-hit != 'true'
        id: install
        run: |
          python -m venv ~/auditor-venv
          ~/auditor-venv/bin/pip install --quiet WHEEL
      - name: Check
        run: ~/auditor-venv/bin/auditor audit --github
      # 검사가 결함을 찾아 실패로 끝나도 설치한 것은 보관한다.
      - uses: actions/cache/save@v4
        if: always() && steps.install.outcome == 'success'
        with:
          path: |
            ~/auditor-venv
            ~/.cache/auditor
          key: ${{ steps.restored.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: auditor-report
          path: auditor-report
          if-no-files-found: ignore
          retention-days: 14
