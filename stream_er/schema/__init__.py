"""What each field holds, and which fields of different sources mean the same."""
