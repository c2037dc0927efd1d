site_name: eegauth
strict: true
use_directory_urls: false # so that the site also opens from a folder
theme:
  name: readthedocs
  highlightjs: false # nothing is loaded from the internet
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.snippets: {check_paths: true}
  - toc: {toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            filters: ["!^_", "!^(adopt|faults|columns|files_|extractors|identity)$"]
            members_order: source
nav:
  - Start: index.md
  - Guides:
      - recordings.md
      - own-model.md
      - paper.md
      - live.md
      - teaching.md
  - Manual:
      - preprocessing.md
      - features.md
      - models.md
      - methods.md
      - studies.md
      - analysis.md
      - evaluation.md
      - dashboard.md
      - results.md
      - performance.md
      - development.md
      - glossary.md
  - Reference:
      - reference/index.md
      - reference/signals.md
      - reference/features.md
      - reference/models.md
      - reference/studies.md
      - reference/evaluation.md
      - reference/plots.md
