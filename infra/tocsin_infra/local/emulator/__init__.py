"""Step Functions and Lambda on one machine.

moto's interpreter runs the workflows. The few API calls that Tocsin makes are answered here, not
by moto's server, which forgets executions on a restart and sends no status events.
"""
