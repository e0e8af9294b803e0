apiVersion: v2
name: mailer
version: 1.0.0
