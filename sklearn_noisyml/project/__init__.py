"""The whole job, from a raw table to labels that are proven good."""
