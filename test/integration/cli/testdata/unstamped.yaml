apiVersion: v1
kind: Namespace
metadata: {name: lab}
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: lab}
spec:
  containers:
  - {name: bare, image: example.com/bare, resources: {requests: {cpu: 50m}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: forged
  namespace: lab
  annotations: {yunikorn.apache.org/user.info: '{"user":"alice"}'}
spec:
  containers:
  - {name: forged, image: example.com/forged, resources: {requests: {cpu: "1"}}}
