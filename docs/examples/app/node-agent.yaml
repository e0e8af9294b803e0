# It reads the host's processes, so no edit can make it pass.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent, namespace: monitoring}
spec:
  selector:
    matchLabels: {app: node-agent}
  template:
    metadata:
      labels: {app: node-agent}
    spec:
      hostPID: true
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: agent
        image: example.com/node-agent:3
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
