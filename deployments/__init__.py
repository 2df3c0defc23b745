"""Scheduled production, and the jobs that come with fingen."""
