image: example.com/agent:1
securityContext:
  privileged: true
