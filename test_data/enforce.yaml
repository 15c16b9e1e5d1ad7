preset: enforce
