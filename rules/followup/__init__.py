"""What happens to findings once the rules have spoken: patches, their verification, and links between findings."""
