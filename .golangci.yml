version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    depguard:
      # Imports point one way: the model knows nothing of the rest, and whylag nothing of the lab.
      rules:
        pure-model:
          files: ["**/model/**", "!$test"]
          list-mode: lax
          allow: [github.com/whylag/whylag/model]
          deny:
            - pkg: github.com/whylag/whylag
              desc: the model imports no other part of whylag
        no-lab:
          files: ["!**/lab/**"]
          list-mode: lax
          deny:
            - pkg: github.com/whylag/whylag/lab
              desc: the lab is never linked into whylag

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
