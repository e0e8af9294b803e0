# `make bundle` copies this Deployment into the CSV, and its resources into the chart's values.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: posture-operator
  namespace: posture-system
  labels:
    app.kubernetes.io/name: posture-operator
spec:
  # The leader writes, and both serve the webhook.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: posture-operator
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: posture-operator
      annotations:
        # Keeps an SCC of higher priority, made for something else, from taking these pods.
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: posture-operator
      # A pod that waits for the webhook must not preempt it.
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 40
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: posture-operator
        matchLabelKeys: [pod-template-hash]
      # No UID: OpenShift assigns one, and elsewhere the image's applies.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: operator
        image: posture
        imagePullPolicy: IfNotPresent
        args: [run]
        ports:
        - {name: webhook, containerPort: 9443, protocol: TCP}
        - {name: metrics, containerPort: 8443, protocol: TCP}
        - {name: probes, containerPort: 8081, protocol: TCP}
        # Often, so that a replica that hangs soon stops getting admission requests.
        readinessProbe:
          httpGet: {path: /readyz, port: probes}
          periodSeconds: 2
          timeoutSeconds: 3
        livenessProbe:
          httpGet: {path: /healthz, port: probes}
          initialDelaySeconds: 15
          periodSeconds: 20
          timeoutSeconds: 5
        # docs/performance.md gives the reasons for these, and for having no limits.
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
