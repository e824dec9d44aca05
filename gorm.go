package firn

// GormDataType names the column type for GORM. Without it GORM would make any
// integer key auto-increment. Package gormid fills the keys.
func (ID) GormDataType() string { return "bigint" }
