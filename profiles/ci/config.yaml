# A study's `require` thresholds fail the run. They are switched on through a file,
# because --config on the command line would replace a `config` given here.
configfile: [enforce.yaml]
