image: example.com/mailer:2
podSecurityContext: {}
securityContext: {}
