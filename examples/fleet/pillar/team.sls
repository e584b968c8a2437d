team: Operations
