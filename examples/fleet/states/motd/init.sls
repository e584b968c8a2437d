motd:
  file.managed:
    - name: {{ opts.root_dir }}/etc/motd
    - source: salt://motd/motd.jinja
    - template: jinja
    - makedirs: True
