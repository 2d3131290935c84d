"""From a custodian's file to cleaned records."""
