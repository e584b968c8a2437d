# With root and an init system, this would be service.running and the service beacon.
# Every minion here shares one host, so each one's process gets a name of its own.
{% set process = grains.id ~ '-shop' ~ opts.master_port %}
{% set program = opts.root_dir ~ '/' ~ process %}
{% set pidfile = opts.root_dir ~ '/shop.pid' %}

shop is installed:
  file.managed:
    - name: {{ program }}
    - source: salt://shop/shopd
    - mode: 755

shop is running:
  cmd.run:
    - name: nohup {{ program }} >/dev/null 2>&1 & echo $! > {{ pidfile }}
    - unless: grep -qs {{ process }} /proc/$(cat {{ pidfile }})/cmdline
    - require:
      - file: shop is installed

shop is watched:
  beacon.present:
    - name: shop
    - beacon_module: ps
    - processes:
        {{ process }}: stopped
    - disable_during_state_run: True
    - require:
      - cmd: shop is running
