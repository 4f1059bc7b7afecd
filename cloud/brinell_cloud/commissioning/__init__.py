"""The list of a plant's points as a spreadsheet, in and out."""
