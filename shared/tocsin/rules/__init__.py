"""Pure rules: filters, conditions, templates, cron, schemas and signatures."""
