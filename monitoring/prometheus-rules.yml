# Prometheus alert rules for a Brine master that is scraped as the job `brine`.
#
# The master judges its fleet itself, by the thresholds under `health` in its config, and BrineAlert passes those
# verdicts on. The other rules cover what a master cannot say about itself, and what shows only over time.
groups:
  - name: brine
    rules:
      - alert: BrineMasterDown
        expr: up{job="brine"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "The master {{ $labels.instance }} does not answer"
          remedy: Run `salt-run health.check` on it.

      - alert: BrineMasterNotScraped
        expr: absent(up{job="brine"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no target in the job `brine`
          remedy: Add the master to scrape_configs under that name.

      - alert: BrineAlert
        # `name` and `severity` come from the master.
        expr: brine_alerts > 0
        annotations:
          summary: "{{ $labels.instance }} reports {{ $labels.name }}"
          remedy: Run `salt-run health.check` on it for the details and the remedy.

      - alert: BrineMasterRestarting
        expr: changes(process_start_time_seconds{job="brine"}[30m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: "The master {{ $labels.instance }} has restarted {{ $value }} times in 30 minutes"
          remedy: Read `journalctl -u salt-master`.

      - alert: BrineMasterStalling
        expr: brine_event_loop_delay_seconds > 2
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The master {{ $labels.instance }} keeps being held up for seconds at a time"
          remedy: Check its CPU, its swap, and the disk under cachedir.

      - alert: BrineWorkDropped
        expr: increase(brine_incidents_total{name=~".*_dropped|.*_(tasks|calls)_refused|events_not_logged"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A queue of {{ $labels.instance }} has overflowed: {{ $labels.name }}"
          remedy: The master's log names the limit that was reached.

      - alert: BrineJobsFailing
        expr: |
          sum by (instance) (increase(salt_responses_total{success="false"}[15m])) >= 10
          and
          sum by (instance) (increase(salt_responses_total{success="false"}[15m]))
            / sum by (instance) (increase(salt_responses_total[15m])) > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Most jobs of {{ $labels.instance }} are failing"
          remedy: Run `salt-run jobs.failures since=1h` and `salt-run jobs.list_jobs_filter 20`.
