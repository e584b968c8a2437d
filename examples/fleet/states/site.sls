home page:
  file.managed:
    - name: {{ opts.root_dir }}/www/index.html
    - contents_pillar: site:greeting
    - makedirs: True

announce the change:
  cmd.run:
    - name: echo "The home page has changed"
    - onchanges:
      - file: home page
