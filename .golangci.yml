version: "2"

run:
  timeout: 10m
  build-tags: [conformance, manual]

linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, misspell, nolintlint, revive, testifylint, unconvert, usetesting]
  settings:
    misspell:
      ignore-rules: [rela] # ELF's relocations with addends
  exclusions:
    presets: [std-error-handling]
    rules:
      - source: ^//sys\s # mkwinsyscall's directives
        linters: [gocritic]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
