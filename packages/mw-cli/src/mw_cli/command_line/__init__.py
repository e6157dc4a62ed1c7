"""What several commands share in reading their options and in speaking to the operator."""
