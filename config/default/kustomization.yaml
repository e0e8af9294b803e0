# A whole install, for `kubectl apply --server-side -k` or an overlay. `kubectl delete -k` would take the CRDs too,
# which reboots the nodes under a TLSProfilePolicy: `make undeploy` leaves them.
namespace: posture-system
resources:
- namespace.yaml
- ../crd
- ../rbac
- ../manager
images:
- name: posture
  newName: ghcr.io/posture-operator/posture:v0.2.0
