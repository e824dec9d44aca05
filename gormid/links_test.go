package gormid_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firn/firn"
)

type (
	Post struct {
		ID       firn.ID
		Name     string `gorm:"size:40;unique"`
		Views    int
		BlogID   *firn.ID
		Blog     *Blog
		Cover    *Cover
		Comments []Comment
		Labels   []Label `gorm:"many2many:post_labels"`
	}
	Blog struct {
		ID   firn.ID
		Name string `gorm:"size:40;unique"`
	}
	Label struct {
		ID   firn.ID
		Name string `gorm:"size:40;uniqueIndex"`
	}
	Cover struct {
		ID     firn.ID
		Name   string  `gorm:"size:40"`
		PostID firn.ID `gorm:"unique"`
	}
	Comment struct {
		ID     firn.ID
		Name   string `gorm:"size:40;unique"`
		PostID firn.ID
	}
)

// A linkCase starts from the post, the blog and the label "old", which are not linked.
type linkCase struct {
	name  string
	posts []Post
	save  func(db *gorm.DB, posts []Post) error
	want  string // the links, each as "from>to"
}

func linkCases() []linkCase {
	type (
		posts    = []Post
		labels   = []Label
		comments = []Comment
	)
	together := func(db *gorm.DB, p posts) error { return db.Create(&p).Error }
	each := func(save func(*gorm.DB, *Post) error) func(*gorm.DB, posts) error {
		return func(db *gorm.DB, p posts) (err error) {
			for i := 0; i < len(p) && err == nil; i++ {
				err = save(db, &p[i])
			}
			return err
		}
	}
	ways := map[string]func(*gorm.DB, posts) error{
		"one by one": each(func(db *gorm.DB, p *Post) error { return db.Create(p).Error }),
		"together":   together,
		"in batches": func(db *gorm.DB, p posts) error { return db.CreateInBatches(p, 1).Error },
	}
	var cases []linkCase

	byName, views := []clause.Column{{Name: "name"}}, clause.AssignmentColumns([]string{"views"})
	never := clause.Where{Exprs: []clause.Expression{clause.Expr{SQL: "excluded.views < 0"}}}
	returnID := clause.Returning{Columns: []clause.Column{{Name: "id"}}}
	for form, clauses := range map[string][]clause.Expression{
		"DoUpdates":             {clause.OnConflict{Columns: byName, DoUpdates: views}},
		"UpdateAll":             {clause.OnConflict{Columns: byName, UpdateAll: true}},
		"UpdateAll, no columns": {clause.OnConflict{UpdateAll: true}},
		"DoNothing":             {clause.OnConflict{Columns: byName, DoNothing: true}},
		"DoNothing, no columns": {clause.OnConflict{DoNothing: true}},
		"Where":                 {clause.OnConflict{Columns: byName, DoUpdates: views, Where: never}},
		"Where, returning id":   {clause.OnConflict{Columns: byName, DoUpdates: views, Where: never}, returnID},
		"DoNothing, returning":  {clause.OnConflict{DoNothing: true}, returnID},
		"returning views":       {clause.OnConflict{Columns: byName, DoUpdates: views}, clause.Returning{Columns: []clause.Column{{Name: "views"}}}},
	} {
		for way, save := range ways {
			cases = append(cases, linkCase{
				name: "upsert with " + form + ", " + way,
				posts: posts{
					{Name: "old", Views: 1, Cover: &Cover{Name: "cover"}, Comments: comments{{Name: "c"}}, Labels: labels{{Name: "go"}}},
					{Name: "new", Comments: comments{{Name: "d"}}},
				},
				save: func(db *gorm.DB, p posts) error { return save(db.Clauses(clauses...).Session(&gorm.Session{}), p) },
				want: "c>old cover>old d>new old>go",
			})
		}
	}

	ways["Save"] = each(func(db *gorm.DB, p *Post) error { return db.Save(p).Error })
	ways["Save of a slice"] = func(db *gorm.DB, p posts) error { return db.Save(&p).Error }
	ways["FirstOrCreate"] = each(func(db *gorm.DB, p *Post) error { return db.FirstOrCreate(p, "name = ?", p.Name).Error })
	ways["FullSaveAssociations"] = func(db *gorm.DB, p posts) error {
		return together(db.Session(&gorm.Session{FullSaveAssociations: true}), p)
	}
	ways["without a transaction"] = func(db *gorm.DB, p posts) error {
		return together(db.Session(&gorm.Session{SkipDefaultTransaction: true, SkipHooks: true, PrepareStmt: true}), p)
	}
	ways["Save of a stored post"] = each(func(db *gorm.DB, p *Post) error {
		if err := db.Omit(clause.Associations).Create(p).Error; err != nil {
			return err
		}
		return db.Save(p).Error
	})
	for way, save := range ways {
		cases = append(cases, linkCase{
			"many-to-many, " + way,
			posts{{Name: "a", Labels: labels{{Name: "go"}}}, {Name: "b", Labels: labels{{Name: "old"}, {Name: "go"}, {Name: "sql"}}}},
			save, "a>go b>go b>old b>sql",
		}, linkCase{
			"belongs-to, " + way,
			posts{{Name: "a", Blog: &Blog{Name: "old"}}, {Name: "b", Blog: &Blog{Name: "dev"}}, {Name: "c", Blog: &Blog{Name: "dev"}}},
			save, "a>old b>dev c>dev",
		})
	}
	return append(cases, linkCase{
		"has-many takes over a child",
		posts{{Name: "a", Comments: comments{{Name: "c"}}}, {Name: "b", Comments: comments{{Name: "c"}}}},
		ways["one by one"], "c>b",
	}, linkCase{
		"keys that were set, as in a retry",
		posts{{Name: "a", Blog: &Blog{ID: 900, Name: "old"}, Labels: labels{{ID: 901, Name: "old"}}}},
		together, "a>old a>old",
	}, linkCase{
		"Append",
		posts{{Name: "a"}},
		each(func(db *gorm.DB, p *Post) error {
			if err := db.Create(p).Error; err != nil {
				return err
			}
			return db.Model(p).Association("Labels").Append(&Label{Name: "old"}, &Label{Name: "go"})
		}), "a>go a>old",
	})
}

// A site is one set of the tables, without foreign keys, which would hide a bad link behind an error.
type site struct {
	fixture
	prefix string
}

func newSite(f fixture, prefix string, autoIncrement bool) site {
	f.db = f.open(&gorm.Config{DisableForeignKeyConstraintWhenMigrating: true, NamingStrategy: schema.NamingStrategy{TablePrefix: prefix}})
	models := []any{&Blog{}, &Label{}, &Post{}, &Cover{}, &Comment{}}
	for _, model := range models {
		stmt := gorm.Statement{DB: f.db}
		f.must(stmt.Parse(model))
		if id := stmt.Schema.PrioritizedPrimaryField; autoIncrement { // what GORM does to an int64 key
			id.AutoIncrement, id.HasDefaultValue, id.DataType = true, true, schema.Int
			stmt.Schema.FieldsWithDefaultDBValue = []*schema.Field{id}
		}
	}
	f.must(f.db.AutoMigrate(models...))
	return site{f, prefix}
}

// run returns the stored links, with "?" for a row that does not exist.
func (s site) run(c linkCase) (links string, err error) {
	s.must(s.db.Transaction(func(tx *gorm.DB) error {
		for _, table := range []string{"posts", "blogs", "labels", "covers", "comments", "post_labels"} {
			s.must(tx.Exec("DELETE FROM " + s.prefix + table).Error)
		}
		for _, old := range []any{&Post{Name: "old"}, &Blog{Name: "old"}, &Label{Name: "old"}} {
			s.must(tx.Create(old).Error)
		}
		return nil
	}))
	err = c.save(s.db, c.posts)

	var pairs []struct{ Source, Target string }
	s.must(s.db.Raw(strings.ReplaceAll(`
		SELECT c.name AS source, COALESCE(p.name, '?') AS target FROM $comments c LEFT JOIN $posts p ON p.id = c.post_id
		UNION ALL SELECT c.name, COALESCE(p.name, '?') FROM $covers c LEFT JOIN $posts p ON p.id = c.post_id
		UNION ALL SELECT p.name, COALESCE(b.name, '?') FROM $posts p LEFT JOIN $blogs b ON b.id = p.blog_id WHERE p.blog_id IS NOT NULL
		UNION ALL SELECT COALESCE(p.name, '?'), COALESCE(l.name, '?') FROM $post_labels j
			LEFT JOIN $posts p ON p.id = j.post_id LEFT JOIN $labels l ON l.id = j.label_id`, "$", s.prefix)).Scan(&pairs).Error)
	var texts []string
	for _, pair := range pairs {
		texts = append(texts, fmt.Sprint(pair.Source, ">", pair.Target))
	}
	slices.Sort(texts)
	return strings.Join(texts, " "), err
}

// TestLinksReachStoredRows allows an error only where auto-increment gives one too.
func TestLinksReachStoredRows(t *testing.T) {
	onEachDatabase(t, nil, func(f fixture) {
		withFirn, counted := newSite(f, "firn_", false), newSite(f, "counted_", true)
		yardsticks := linkCases()
		for _, c := range linkCases() {
			links, err := withFirn.run(c)
			if err != nil {
				same := slices.IndexFunc(yardsticks, func(y linkCase) bool { return y.name == c.name })
				if _, countedErr := counted.run(yardsticks[same]); countedErr == nil || strings.Contains(links, "?") {
					f.Errorf("%s: %v, with the links %q; auto-increment gives %v", c.name, err, links, countedErr)
				}
				continue
			}
			if links != c.want {
				f.Errorf("%s: the links are %q, want %q", c.name, links, c.want)
			}
			for _, post := range c.posts {
				withFirn.wantStored("firn_posts", post.Name, post.ID)
				for _, label := range post.Labels {
					withFirn.wantStored("firn_labels", label.Name, label.ID)
				}
				for _, comment := range post.Comments {
					withFirn.wantStored("firn_comments", comment.Name, comment.ID)
				}
			}
		}
	})
}

func TestJoinRowsGetNoKeyOfTheirOwn(t *testing.T) {
	onEachDatabase(t, nil, func(f fixture) {
		config := &gorm.Config{DryRun: true}
		f.must(f.open(config).Omit("Labels.*").Create(&Post{Labels: make([]Label, 1)}).Error)
		f.wantCalls(1) // for the post
	})
}
