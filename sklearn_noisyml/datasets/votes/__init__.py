"""Votes from tables and from the exports of labelling tools."""
