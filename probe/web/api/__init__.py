"""The JSON API, one router a topic. docs/api.md describes it."""
