# The same for OLM v0's shared namespace. For any other, change the next line.
namespace: openshift-operators
resources:
- ../posture-system
