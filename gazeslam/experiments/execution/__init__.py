"""How a sweep's runs get done: on which workers, together or alone, and when one can be reused."""
