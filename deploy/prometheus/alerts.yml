# Alerts for servers that are scraped as the job "npcgrid". docs/reference/metrics.md lists the metrics.
groups:
  - name: npcgrid
    rules:
      - alert: NpcgridDown
        expr: up{job="npcgrid"} == 0 or absent(up{job="npcgrid"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: An npcgrid server cannot be scraped. Check the process, its port and the token.

      - alert: NpcgridGameStalled
        expr: rate(npcgrid_tick_duration_seconds_count[2m]) == 0 and npcgrid_npcs > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: The world has NPCs, but its game has stopped ticking.

      - alert: NpcgridTicksRefused
        expr: increase(npcgrid_refused_ticks_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The game keeps sending ticks that are refused. Each reply names the cause.

      - alert: NpcgridSlowTicks
        expr: histogram_quantile(0.99, rate(npcgrid_tick_duration_seconds_bucket[5m])) > 0.025
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over one tick in a hundred takes more than 25 ms.

      - alert: NpcgridOnFallback
        expr: |
          sum without (source) (rate(npcgrid_steered_total{source="fallback"}[5m]))
            / sum without (source) (rate(npcgrid_steered_total[5m])) > 0.2
          unless ignoring (code) npcgrid_hindrance{code="classic_mode"}
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of moving NPCs lack the advice they need."

      # A server that has had no worker for a day is taken to be meant to run alone. The sum keeps
      # the wait going while one cause gives way to another.
      - alert: NpcgridNotOffloading
        expr: |
          sum without (code) (
            npcgrid_hindrance{code=~"no_workers|lone_ticket|silent_workers|late|stale|overloaded|referee_budget"}
          )
          and ignoring (state) max_over_time(npcgrid_workers{state="active"}[1d]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Workers are too few, too slow or too far away. /v1/status gives the remedy.

      - alert: NpcgridJobsFailing
        expr: |
          sum without (outcome) (rate(npcgrid_jobs_total{outcome=~"shed|late|disputed"}[5m]))
            / sum without (outcome) (rate(npcgrid_jobs_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of jobs are shed, late or left in dispute."

      # A job that a newer one replaced is no fault.
      - alert: NpcgridAdvisorFailing
        expr: |
          sum without (outcome) (rate(npcgrid_advisor_jobs_total{outcome!~"worker|local|replaced"}[5m]))
            / sum without (outcome) (rate(npcgrid_advisor_jobs_total{outcome!="replaced"}[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of an advisor's jobs fail. /v1/status gives the causes."

      - alert: NpcgridJobsUnreadable
        expr: increase(npcgrid_jobs_total{outcome="refused"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The server could not read a job of its own, which is a bug. Its log has the cause.

      - alert: NpcgridWorkerBanned
        expr: npcgrid_workers{state="banned"} > min_over_time(npcgrid_workers{state="banned"}[15m])
        labels: { severity: info }
        annotations:
          summary: A ticket has been banned. `npcgrid-server tickets` shows which.

      - alert: NpcgridReloadFailing
        expr: npcgrid_reload_failing == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: New settings were refused, and the old ones are still in force. The log says why.

      - alert: NpcgridRecordingFailed
        expr: npcgrid_recording_failed == 1
        labels: { severity: warning }
        annotations:
          summary: The recording has ended, and the game goes on without it. /v1/status gives the cause.

      - alert: NpcgridStateFailing
        expr: npcgrid_state_failing == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The state folder is failing, so a restart could lose bans. /v1/status gives the cause.
