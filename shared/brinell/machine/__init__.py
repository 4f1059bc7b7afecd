"""What is known of a machine before anything is measured: its shafts, its bearings and where its sensors sit."""
