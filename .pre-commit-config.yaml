# The hooks run the tools that scripts/test installs, so they always agree with it.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: scripts/tool ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: scripts/tool ruff format --force-exclude
        language: system
        types_or: [python, pyi]
        require_serial: true
      - id: mypy
        name: mypy
        entry: scripts/tool mypy
        language: system
        files: ^(chrome_agent/.*\.pyi?|pyproject\.toml)$
        pass_filenames: false
      - id: layers
        name: import layers
        entry: scripts/tool lint-imports --no-cache
        language: system
        files: ^(chrome_agent/.*\.py|pyproject\.toml)$
        pass_filenames: false
      - id: javascript
        name: JavaScript lint, types and tests
        entry: scripts/tool npm run --silent check
        language: system
        files: (\.(js|ts)|^package\.json|^tsconfig\.json)$
        pass_filenames: false
