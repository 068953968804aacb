# Each alert is quiet at first, then fires for the instance "ill" and for no other.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a server that does not answer
    interval: 1m
    input_series:
      - series: up{job="npcgrid", instance="ill"}
        values: 1 0x20
      - series: up{job="npcgrid", instance="well"}
        values: 1 0 1x19
    alert_rule_test:
      - { alertname: NpcgridDown, eval_time: 2m, exp_alerts: [] }
      - alertname: NpcgridDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, job: npcgrid, instance: ill }
            exp_annotations:
              summary: An npcgrid server cannot be scraped. Check the process, its port and the token.

  - name: no server at all
    interval: 1m
    input_series:
      - series: up{job="other"}
        values: 1x20
    alert_rule_test:
      - { alertname: NpcgridDown, eval_time: 1m, exp_alerts: [] }
      - alertname: NpcgridDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, job: npcgrid }
            exp_annotations:
              summary: An npcgrid server cannot be scraped. Check the process, its port and the token.

  - name: a game that stops, beside one that ticks and an empty one
    interval: 1m
    input_series:
      - series: npcgrid_tick_duration_seconds_count{instance="ill"}
        values: 0 1200x20
      - series: npcgrid_tick_duration_seconds_count{instance="well"}
        values: 0+1200x20
      - series: npcgrid_tick_duration_seconds_count{instance="empty"}
        values: 0x20
      - series: npcgrid_npcs{instance="ill"}
        values: 9x20
      - series: npcgrid_npcs{instance="well"}
        values: 9x20
      - series: npcgrid_npcs{instance="empty"}
        values: 0x20
    alert_rule_test:
      - { alertname: NpcgridGameStalled, eval_time: 3m, exp_alerts: [] }
      - alertname: NpcgridGameStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, instance: ill }
            exp_annotations:
              summary: The world has NPCs, but its game has stopped ticking.

  - name: steady refusals, beside a single one
    interval: 1m
    input_series:
      - series: npcgrid_refused_ticks_total{instance="ill"}
        values: 0+1x20
      - series: npcgrid_refused_ticks_total{instance="well"}
        values: 0 1x20
    alert_rule_test:
      - { alertname: NpcgridTicksRefused, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridTicksRefused
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: The game keeps sending ticks that are refused. Each reply names the cause.

  - name: 2% of ticks slow, beside 0.5%
    interval: 1m
    input_series:
      - series: npcgrid_tick_duration_seconds_bucket{instance="ill", le="0.025"}
        values: 0+980x20
      - series: npcgrid_tick_duration_seconds_bucket{instance="ill", le="0.05"}
        values: 0+1000x20
      - series: npcgrid_tick_duration_seconds_bucket{instance="ill", le="+Inf"}
        values: 0+1000x20
      - series: npcgrid_tick_duration_seconds_bucket{instance="well", le="0.025"}
        values: 0+995x20
      - series: npcgrid_tick_duration_seconds_bucket{instance="well", le="0.05"}
        values: 0+1000x20
      - series: npcgrid_tick_duration_seconds_bucket{instance="well", le="+Inf"}
        values: 0+1000x20
    alert_rule_test:
      - { alertname: NpcgridSlowTicks, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridSlowTicks
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: Over one tick in a hundred takes more than 25 ms.

  - name: 25% on the fallback, beside 10% and the classic mode
    interval: 1m
    input_series:
      - series: npcgrid_steered_total{instance="ill", source="fallback"}
        values: 0+25x20
      - series: npcgrid_steered_total{instance="ill", source="worker"}
        values: 0+75x20
      - series: npcgrid_steered_total{instance="well", source="fallback"}
        values: 0+10x20
      - series: npcgrid_steered_total{instance="well", source="local"}
        values: 0+90x20
      - series: npcgrid_steered_total{instance="classic", source="fallback"}
        values: 0+100x20
      - series: npcgrid_hindrance{instance="classic", code="classic_mode"}
        values: 1x20
    alert_rule_test:
      - { alertname: NpcgridOnFallback, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridOnFallback
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: 25% of moving NPCs lack the advice they need.

  - name: workers that fall silent and then leave, beside a server that never had any
    interval: 1m
    input_series:
      - series: npcgrid_hindrance{instance="ill", code="silent_workers"}
        values: 1x5 stale
      - series: npcgrid_hindrance{instance="ill", code="no_workers"}
        values: _x6 1x14
      - series: npcgrid_workers{instance="ill", state="active"}
        values: 3 0x20
      - series: npcgrid_hindrance{instance="alone", code="no_workers"}
        values: 1x20
      - series: npcgrid_workers{instance="alone", state="active"}
        values: 0x20
      - series: npcgrid_hindrance{instance="well", code="cheaper_locally"}
        values: 1x20
      - series: npcgrid_workers{instance="well", state="active"}
        values: 3x20
    alert_rule_test:
      - { alertname: NpcgridNotOffloading, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridNotOffloading
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: Workers are too few, too slow or too far away. /v1/status gives the remedy.

  - name: 20% of jobs failing, beside 5%
    interval: 1m
    input_series:
      - series: npcgrid_jobs_total{instance="ill", outcome="late"}
        values: 0+10x20
      - series: npcgrid_jobs_total{instance="ill", outcome="shed"}
        values: 0+10x20
      - series: npcgrid_jobs_total{instance="ill", outcome="worker"}
        values: 0+80x20
      - series: npcgrid_jobs_total{instance="well", outcome="late"}
        values: 0+5x20
      - series: npcgrid_jobs_total{instance="well", outcome="worker"}
        values: 0+95x20
    alert_rule_test:
      - { alertname: NpcgridJobsFailing, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridJobsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: 20% of jobs are shed, late or left in dispute.

  - name: an advisor that traps, beside one whose jobs are replaced
    interval: 1m
    input_series:
      - series: npcgrid_advisor_jobs_total{instance="ill", advisor="boss", outcome="worker"}
        values: 0+75x20
      - series: npcgrid_advisor_jobs_total{instance="ill", advisor="boss", outcome="trapped"}
        values: 0+25x20
      - series: npcgrid_advisor_jobs_total{instance="ill", advisor="scout", outcome="local"}
        values: 0+10x20
      - series: npcgrid_advisor_jobs_total{instance="ill", advisor="scout", outcome="replaced"}
        values: 0+90x20
    alert_rule_test:
      - { alertname: NpcgridAdvisorFailing, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridAdvisorFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill, advisor: boss }
            exp_annotations:
              summary: 25% of an advisor's jobs fail. /v1/status gives the causes.

  - name: one unreadable job
    interval: 1m
    input_series:
      - series: npcgrid_jobs_total{instance="ill", outcome="refused"}
        values: 0x5 1x15
      - series: npcgrid_jobs_total{instance="well", outcome="local"}
        values: 0+9x20
    alert_rule_test:
      - { alertname: NpcgridJobsUnreadable, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridJobsUnreadable
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill, outcome: refused }
            exp_annotations:
              summary: The server could not read a job of its own, which is a bug. Its log has the cause.

  - name: a new ban, beside old ones
    interval: 1m
    input_series:
      - series: npcgrid_workers{instance="ill", state="banned"}
        values: 1x5 2x15
      - series: npcgrid_workers{instance="well", state="banned"}
        values: 4x20
    alert_rule_test:
      - { alertname: NpcgridWorkerBanned, eval_time: 5m, exp_alerts: [] }
      - alertname: NpcgridWorkerBanned
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: info, instance: ill, state: banned }
            exp_annotations:
              summary: A ticket has been banned. `npcgrid-server tickets` shows which.

  - name: a refused reload, beside one that was soon put right
    interval: 1m
    input_series:
      - series: npcgrid_reload_failing{instance="ill"}
        values: 0 1x20
      - series: npcgrid_reload_failing{instance="well"}
        values: 0 1 1 0x18
    alert_rule_test:
      - { alertname: NpcgridReloadFailing, eval_time: 4m, exp_alerts: [] }
      - alertname: NpcgridReloadFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: New settings were refused, and the old ones are still in force. The log says why.

  - name: a recording that has ended
    interval: 1m
    input_series:
      - series: npcgrid_recording_failed{instance="ill"}
        values: 0x2 1x10
      - series: npcgrid_recording_failed{instance="well"}
        values: 0x12
    alert_rule_test:
      - { alertname: NpcgridRecordingFailed, eval_time: 2m, exp_alerts: [] }
      - alertname: NpcgridRecordingFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: The recording has ended, and the game goes on without it. /v1/status gives the cause.

  - name: a failing state folder, beside one that soon recovered
    interval: 1m
    input_series:
      - series: npcgrid_state_failing{instance="ill"}
        values: 0 1x10
      - series: npcgrid_state_failing{instance="well"}
        values: 0 1 0x9
    alert_rule_test:
      - { alertname: NpcgridStateFailing, eval_time: 1m, exp_alerts: [] }
      - alertname: NpcgridStateFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, instance: ill }
            exp_annotations:
              summary: The state folder is failing, so a restart could lose bans. /v1/status gives the cause.
