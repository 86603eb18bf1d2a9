"""What crosses between hosts: the sender, the receiver, their keys, and what each believes of the other."""
