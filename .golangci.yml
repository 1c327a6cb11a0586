version: "2"

run:
  build-tags: [interop, bench]

linters:
  default: standard
  enable:
    - errorlint
    - gocyclo
    - gosec
    - revive
    - unconvert
    - unparam
  settings:
    gocyclo:
      min-complexity: 16
    gosec:
      excludes:
        - G104 # errcheck covers it
        - G115 # flags every integer conversion
        - G204 # starting programs is part of the job
        - G304 # so is opening the user's files
        - G702 # these five follow input across packages, which is slow, and the input is the user's own
        - G703
        - G704
        - G705
        - G706
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests make loose file modes, weak random numbers and made-up keys on purpose.
      - path: _test\.go
        linters: [gosec]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofumpt]
