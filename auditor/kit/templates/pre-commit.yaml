# `pre-commit install` 명령을 한 번 실행하면 커밋할 때마다 검사한다. 키트로 설치한 auditor를 쓴다.
repos:
  - repo: local
    hooks:
      - id: auditor
        name: auditor
        entry: auditor check
        language: system
        require_serial: true
        verbose: true
