"""Quality control: agreement, audit, grading, consensus and the report."""
