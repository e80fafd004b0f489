site_name: zteam
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another site
hooks: [docs/site_hooks.py]
exclude_docs: |
  /*.py
  __pycache__/
not_in_nav: README.zh.md
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - toc:
      slugify: !!python/name:markdown.extensions.toc.slugify_unicode
nav:
  - Home: README.md
  - Start:
      - tutorial.md
      - agents.md
      - models.md
      - local.md
      - teams.md
      - running.md
      - demos.md
  - Tools:
      - tools.md
      - openapi.md
      - mcp.md
      - search.md
      - code.md
      - typed.md
  - Real users:
      - confirmations.md
      - changes.md
      - applications.md
      - assistants.md
      - streaming.md
      - serving.md
      - durable.md
      - tracing.md
  - Better results:
      - cassettes.md
      - testing.md
      - evaluating.md
      - small-models.md
      - tuning.md
      - benchmarks.md
  - Reference:
      - api.md
      - limits.md
      - performance.md
      - parser.md
      - zigent.md
      - CHANGELOG.md
  - Contributing:
      - CONTRIBUTING.md
      - architecture.md
      - benchmarks/README.md
