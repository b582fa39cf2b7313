# A Prometheus rule file. The chart puts its namespace in the place of NAMESPACE, and its number of Deployments in that of SHARDS.
groups:
  - name: stayput
    rules:
      - alert: StayputHasNoLeader
        expr: (sum(stayput_leader{namespace="NAMESPACE"}) or vector(0)) < SHARDS
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A Stayput controller is not acting, so its objects are neither created nor corrected.
          description: Run `stayput doctor`, and look at the pods' logs.
      - alert: StayputCannotWatch
        expr: max(stayput_failing_watches{namespace="NAMESPACE"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Stayput cannot watch some of its objects, so it does not see their edits.
          description: "`stayput doctor` names the kinds and gives the API server's error."
      - alert: StayputCannotWriteStatus
        expr: max(stayput_unwritable_objects{namespace="NAMESPACE"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Stayput cannot write {{ $value }} objects, so it changes nothing in AWS for them.
          description: "`stayput doctor` names them and gives the API server's error."
      - alert: StayputCannotSeeAws
        expr: max by (kind) (stayput_oldest_observation_seconds{namespace="NAMESPACE"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A {{ $labels.kind }} has not been read for {{ $value | humanizeDuration }}.
          description: "`stayput drift -A` names it and gives AWS's error. Without one, raise refreshBudget."
      - alert: StayputObjectsStalled
        expr: sum by (kind) (stayput_objects{namespace="NAMESPACE", state="stalled"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects of kind {{ $labels.kind }} need a person."
          description: "`stayput status -A` gives the reasons."
      - alert: StayputDriftPersists
        expr: sum by (kind) (stayput_drifted_objects{namespace="NAMESPACE"}) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} resources of kind {{ $labels.kind }} have differed from their specs for an hour."
          description: "`stayput drift -A` shows what differs, and why it is left."
      - alert: StayputCorrectionHeld
        expr: sum by (kind) (stayput_holds{namespace="NAMESPACE"}) > 0
        for: 4h
        labels: {severity: info}
        annotations:
          summary: A {{ $labels.kind }} has been on hold for four hours.
          description: Put the change into its manifest before the hold ends and the change is undone.
      - alert: StayputCreateUnresolved
        expr: min_over_time(stayput_pending_operations{namespace="NAMESPACE", type="create"}[30m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The outcome of creating a {{ $labels.kind }} has been unknown for half an hour.
          description: "`stayput refresh -A` lists it, and can settle it."
      - alert: StayputStrayResources
        expr: sum by (kind) (stayput_orphans{namespace="NAMESPACE"} + stayput_duplicates{namespace="NAMESPACE"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} resources of kind {{ $labels.kind }} carry this cluster's tag, but no object is bound to them."
          description: "`stayput orphans` lists them."
      - alert: StayputThrottled
        expr: sum(rate(stayput_aws_throttles_total{namespace="NAMESPACE"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: AWS is throttling Stayput.
          description: Something else uses the account's request rates too. Lower awsRatePercent.
      - alert: StayputEventsQueueFailing
        expr: max(stayput_events_queue_failing{namespace="NAMESPACE"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Stayput cannot use its queue of change events, so drift waits for the next refresh.
          description: The leader's log gives AWS's error.
