# A study's `require` thresholds and its alarm fail the run. The switch is a resource,
# because --config on the command line would replace a `config` given here.
resources:
  enforce: 1
