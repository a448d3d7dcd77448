"""LSD, multi-strategy schema matching (Doan, Domingos and Levy): base learners and their stack."""
