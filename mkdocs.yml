site_name: eegauth
strict: true
theme:
  name: material
  font: false # nothing is loaded from the internet
  palette: {primary: blue grey, accent: light blue}
  features:
    - navigation.sections
    - navigation.footer
    - toc.integrate # which leaves the right margin to tables
    - content.code.copy
extra:
  polyfills: [assets/iframe-worker.js] # under any other name, the offline plugin fetches its own
extra_css: [assets/manual.css]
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
  - search:
      separator: '[\s\-.,:()]+' # so that a name is found without its module
  - offline # so that the site also opens from a folder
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
  - The notebooks: course/index.md # `make docs` puts the handout in its place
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
