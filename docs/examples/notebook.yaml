# A pod that asks for four GPUs, and claims to be alice's.
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  labels: {example.com/user: alice}
spec:
  containers:
  - {name: notebook, image: example.com/notebook, resources: {limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 4}}}
